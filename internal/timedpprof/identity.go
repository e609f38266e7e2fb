package timedpprof

// FieldIdentity is a field that stackloom adds to the message Function, with times or without. Other readers skip it.
// A function's name in the file is its title, which depends on what else was sampled. The identity does not,
// so it lets two files be compared.
const FieldIdentity = 1000

// The fields of an identity, as profile.Function has them. Texts are indices into the table of strings.
const (
	IdentityName = iota + 1
	IdentityOriginName
	IdentityOriginFile
	IdentityOriginLine
	IdentityStart
)
