package cli

import (
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/pkg/browser"
)

func hasScreen() bool {
	return runtime.GOOS != "linux" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
}

// openBrowser shows an address that holds a secret. Any user can read the arguments of a process,
// so the browser is given a private file that leads there. The caller removes that with the returned function.
func (a *app) openBrowser(address string) (remove func(), err error) {
	file, err := os.CreateTemp(folderForBrowser(), "stackloom-view-*.html")
	if err != nil {
		return nil, err
	}
	remove = a.cleanups.add(func() { _ = os.Remove(file.Name()) })
	const page = `<!doctype html><meta http-equiv="refresh" content="0;url=%s"><a href="%[1]s">Open the viewer</a>`
	_, err = fmt.Fprintf(file, page, html.EscapeString(address))
	if err := errors.Join(err, file.Close()); err != nil {
		remove()
		return nil, err
	}
	browser.Stdout = io.Discard
	browser.Stderr = io.Discard
	go func() { _ = browser.OpenFile(file.Name()) }() // the address has been printed
	return remove, nil
}

// folderForBrowser is the temporary folder, unless the user runs snaps. A browser that is a snap, as on Ubuntu,
// has a temporary folder of its own, and can read only what is in the home folder and not hidden.
func folderForBrowser() string {
	home, _ := os.UserHomeDir()
	if _, err := os.Stat(filepath.Join(home, "snap")); err == nil {
		return home
	}
	return os.TempDir()
}
