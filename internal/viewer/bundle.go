package viewer

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// The page becomes one file without a build step: each style sheet and each module turns into a data: URL, and an
// import map tells the browser which module is which.

var (
	styleLink   = regexp.MustCompile(`href="([\w-]+\.css)"`)
	moduleTag   = regexp.MustCompile(`<script type="module" src="([\w-]+\.js)">`)
	localImport = regexp.MustCompile(`"\./([\w-]+\.js)"`)
)

// modulePrefix stands in for "./" in imports, as nothing is relative to a data: URL.
const modulePrefix = "page/"

// filePolicy makes the browser refuse every request, and any script written in the page but the import map.
const filePolicy = "default-src 'none'; script-src data: 'sha256-%s'; style-src data:; img-src data:; base-uri 'none'"

// bundle returns the page with all its modules and styles inside, cut in two at the end of its body.
func bundle() (start, end string) {
	const ownStyles = `<link rel="stylesheet" href="exported.css" />`
	index := strings.Replace(pageFile("index.html"), "</head>", ownStyles+"</head>", 1)
	index = inlineFiles(index, styleLink, styleURL)
	index = inlineFiles(index, moduleTag, func(name string) string {
		return dataURL("text/javascript", fmt.Sprintf("import %q;", modulePrefix+name))
	})

	imports := importMap()
	digest := sha256.Sum256([]byte(imports))
	policy := fmt.Sprintf(filePolicy, base64.StdEncoding.EncodeToString(digest[:]))
	head := `<meta http-equiv="Content-Security-Policy" content="` + policy + `" />` + "\n" +
		`<script type="importmap">` + imports + "</script>\n"
	index = strings.Replace(index, "<title>", head+"<title>", 1)

	endOfBody := strings.LastIndex(index, "</body>")
	return index[:endOfBody], index[endOfBody:]
}

// inlineFiles puts a URL in place of each file name that the pattern's group finds.
func inlineFiles(index string, pattern *regexp.Regexp, urlOf func(name string) string) string {
	return pattern.ReplaceAllStringFunc(index, func(reference string) string {
		name := pattern.FindStringSubmatch(reference)[1]
		return strings.Replace(reference, name, urlOf(name), 1)
	})
}

func styleURL(name string) string { return dataURL("text/css", pageFile(name)) }

func importMap() string {
	imports := map[string]string{}
	paths, _ := fs.Glob(page, "page/*.js") // the pattern is valid
	for _, module := range paths {
		name := path.Base(module)
		code := localImport.ReplaceAllString(pageFile(name), `"`+modulePrefix+`$1"`)
		imports[modulePrefix+name] = dataURL("text/javascript", code+"//# sourceURL="+name)
	}
	encoded, _ := json.Marshal(object{"imports": imports}) // strings cannot fail
	return string(encoded)
}

func pageFile(name string) string {
	content, err := page.ReadFile("page/" + name)
	if err != nil {
		panic(err) // the files are part of the program
	}
	return string(content)
}

func dataURL(mediaType, content string) string {
	return "data:" + mediaType + ";charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(content))
}
