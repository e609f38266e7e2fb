package profile

// A Parent is a process that started another. It need have no samples of its own, as a shell often has none.
type Parent struct {
	PID    int32
	Name   string  // that it had at that time
	Parent *Parent // nil if the recording does not show its start
}
