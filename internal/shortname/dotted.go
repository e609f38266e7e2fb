package shortname

import (
	"strings"
	"unicode"

	"github.com/stackloom/stackloom/internal/text"
)

// This file reads the names of Java and Go.

// dottedEnd returns where the identifiers that begin at start end, with the signs that may join them.
func dottedEnd(s string, start int, signs string) int {
	for start < len(s) && (wordBytes[s[start]] || strings.IndexByte(signs, s[start]) >= 0) {
		start++
	}
	return start
}

// javaRoots begin the packages by which a Java method is known where it has no signature.
var javaRoots = strings.Fields("java. javax. jdk. sun. com. org. android. androidx. kotlin. scala.")

// parseJava reads "int java.lang.String.indexOf(int)", where both types may be missing. Otherwise it returns nil.
func parseJava(title string) phrase {
	start := dottedEnd(title, 0, "./[]") + 1
	if start >= len(title) || title[start-1] != ' ' || !wordBytes[title[start]] {
		start = 0
	}
	end := dottedEnd(title, start, "./")
	for _, special := range []string{".<init>", ".<clinit>"} {
		if end > start && strings.HasPrefix(title[end-1:], special) {
			end += len(special) - 1
		}
	}
	dot := strings.LastIndexByte(title[start:end], '.')
	signature := ""
	if strings.HasPrefix(title[end:], "(") && !strings.HasSuffix(title[:end], ".") {
		signature = dotted.group(title, end, nil)
	}
	after := title[end+len(signature):]
	isJava := signature != "" || text.HasAnyPrefix(title, javaRoots...) && !strings.Contains(title[:end], "/")
	if dot <= 0 || !isJava || !isSuffix(after) {
		return nil
	}
	p := phrase{optional(result, title[:start])}
	p = append(p, parseJavaType(title[start:start+dot])...)
	p = append(p, fixed(title[start+dot:end]))
	if signature != "" {
		p = append(p, listPart(parameters, signature, dotted, parseJavaType))
	}
	return append(p, fixed(after))
}

func parseJavaType(text string) phrase {
	class, address, isHidden := strings.Cut(text, "/0x") // the class of a lambda has its address
	names := strings.SplitAfter(class, ".")
	last := len(names) - 1
	p := phrase{qualifiers(names[:last]), fixed(names[last])}
	if isHidden {
		p = append(p, optional(decoration, "/0x"+address))
	}
	return p
}

// goPathSigns may stand in an import path, beside letters and digits.
const goPathSigns = "./-~%+"

// parseGo reads "example.com/shop/cart.(*List[go.shape.int]).Add.func1". It returns nil for other names.
func parseGo(title string) phrase {
	head := title[:dottedEnd(title, 0, goPathSigns)]
	name := head[strings.LastIndexByte(head, '/')+1:]
	if !strings.Contains(name, ".") || !unicode.IsLetter(rune(head[0])) {
		return nil
	}
	p := goQualified(head)
	for at := len(head); at < len(title); {
		next := title[at:dottedEnd(title, at, ".-(*)")]
		switch {
		case next != "":
			p = append(p, fixed(next))
		case title[at] == '[':
			if next = dotted.group(title, at, nil); next == "" {
				return nil
			}
			p = append(p, listPart(arguments, next, dotted, parseGoType))
		case isSuffix(title[at:]):
			return append(p, fixed(title[at:]))
		default:
			return nil
		}
		at += len(next)
	}
	return p
}

// goQualified leaves out the folders of an import path. A major version is no name, so the folder before it stays.
func goQualified(text string) phrase {
	folders := strings.SplitAfter(text, "/")
	first := len(folders) - 1
	if name, _, _ := strings.Cut(folders[first], "."); first > 0 && isMajorVersion(name) {
		first--
	}
	return phrase{qualifiers(folders[:first]), fixed(strings.Join(folders[first:], ""))}
}

func isMajorVersion(name string) bool {
	return len(name) > 1 && name[0] == 'v' && strings.Trim(name[1:], "0123456789") == ""
}

// parseGoType reads a type argument. The compiler writes a shape there, which is what the types that share code are.
func parseGoType(text string) (p phrase) {
	for text != "" {
		text = strings.TrimPrefix(text, "go.shape.")
		if end := dottedEnd(text, 0, goPathSigns); end > 0 {
			p = append(p, goQualified(text[:end])...)
			text = text[end:]
			continue
		}
		if text == "" {
			break
		}
		group := dotted.group(text, 0, nil)
		if group == "" {
			return append(p, fixed(text))
		}
		if len(group) > len("[1024]") {
			fields := strings.ReplaceAll(group, "; ", ", ")
			p = append(p, listPart(arguments, fields, dotted, parseGoType))
		} else {
			p = append(p, fixed(group))
		}
		text = text[len(group):]
	}
	return p
}
