package dwarf

import (
	"fmt"
	"strings"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// This file reads the header of a line table, which is mostly the names of its source files.

type sourceFile struct {
	name      value
	directory uint64 // an index into the table's directories
	md5At     uint64 // where its checksum is in .debug_line, or 0
}

func (t *lineTable) readHeader(offset uint64) error {
	section := cursor.At(t.unit.data.Line, offset)
	length, offsetSize := section.InitialLength()
	c := section.Sub(length)
	t.code = t.unit.data.Line[:section.Pos()]
	t.version = c.U16()
	if t.version >= 5 {
		c.Skip(2) // address and segment sizes
	}
	header := c.Sub(c.Uint(offsetSize))
	t.start = c.Pos()
	t.readParameters(&header, t.version)
	if t.version >= 5 {
		e := encoding{t.version, t.unit.addressSize, offsetSize}
		for _, directory := range readFileTable(&header, e) {
			t.directories = append(t.directories, directory.name)
		}
		t.files = readFileTable(&header, e)
	} else {
		t.readOldFileTables(&header)
	}
	if err := header.Err(".debug_line"); err != nil {
		return err
	}
	if t.version < 2 || t.version > 5 {
		return fmt.Errorf(".debug_line+%#x: unsupported version %d", offset, t.version)
	}
	return nil
}

// readFileTable reads a table of DWARF 5, which starts with the content and the form of each column.
func readFileTable(c *cursor.Cursor, e encoding) []sourceFile {
	const contentPath, contentDirectory, contentMD5 = 1, 2, 5 // DW_LNCT_*
	type column struct {
		content uint64
		form    form
	}
	columns := make([]column, c.U8())
	for i := range columns {
		columns[i].content = c.ULEB()
		columns[i].form = form(c.ULEB())
	}
	count := c.ULEB()
	if count > uint64(c.Len()) {
		c.Fail()
		return nil
	}
	files := make([]sourceFile, count)
	for i := range files {
		for _, column := range columns {
			at := c.Pos()
			v := e.read(c, column.form)
			switch column.content {
			case contentPath:
				files[i].name = v
			case contentDirectory:
				files[i].directory = v.n
			case contentMD5:
				if column.form == formData16 {
					files[i].md5At = uint64(at)
				}
			}
		}
	}
	return files
}

// readOldFileTables reads the tables of DWARF 2 to 4, which count from 1 and end with an empty name.
func (t *lineTable) readOldFileTables(c *cursor.Cursor) {
	t.directories = []value{{}}
	for at := c.Pos(); len(c.CString()) > 0; at = c.Pos() {
		t.directories = append(t.directories, value{formString, uint64(at)})
	}
	t.files = []sourceFile{{}}
	for at := c.Pos(); len(c.CString()) > 0; at = c.Pos() {
		t.files = append(t.files, sourceFile{name: value{formString, uint64(at)}, directory: c.ULEB()})
		c.ULEB() // time
		c.ULEB() // size
	}
}

// path returns the full name of a file of the table, or "" if there is no such file.
func (t *lineTable) path(index uint32) string {
	if uint64(index) >= uint64(len(t.files)) {
		return ""
	}
	if known := t.paths[index].Load(); known != nil {
		return *known
	}
	path := t.fullPath(t.files[index])
	t.paths[index].Store(&path)
	return path
}

func (t *lineTable) fullPath(file sourceFile) string {
	path := cursor.PathAt(t.unit.locate(file.name, t.code))
	if path == "" {
		return ""
	}
	if file.directory < uint64(len(t.directories)) {
		directory := cursor.PathAt(t.unit.locate(t.directories[file.directory], t.code))
		path = joinPath(directory, path)
	}
	if t.version >= 5 && file.directory == 0 { // that is the compiler's working directory already
		return path
	}
	return joinPath(t.unit.rootPath(slotCompDir), path)
}

// joinPath works on text alone: the paths belong to the machine that compiled the code.
func joinPath(directory, path string) string {
	if directory == "" || isAbsolute(path) {
		return path
	}
	return strings.TrimSuffix(directory, "/") + "/" + path
}

// isAbsolute knows the paths of both Unix and Windows.
func isAbsolute(path string) bool {
	hasDrive := len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
	return hasDrive || strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`)
}
