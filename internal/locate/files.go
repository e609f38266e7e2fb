package locate

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/debuginfod"
)

// Files is what was found for a module.
type Files struct {
	Image, Debug *File // either may be nil, and they may be the same
	PDB          *PDB  // nil without one

	ID         []byte
	At         uint64 // where the image starts in its archive
	Windows    bool   // the module is of that system, so its offsets count from its base
	Unverified bool   // nothing shows that the files are of the build that ran
	Problem    error  // what limits the names

	missing   error // why there is no image
	placement Placement
	// Where no segments say which address an offset has, bias is added to it.
	hasBias bool
	bias    uint64

	ticket      *debuginfod.Ticket // for the debug file, if a server is to be asked
	recordedPDB string             // where to expect the PDB if there is no image to say so
}

func filesOf(image *File) *Files {
	return &Files{Image: image, ID: image.Header().ID, Windows: image.Header().Windows}
}

// WhyUnusable returns nil if the files can say anything of the module's offsets.
func (f *Files) WhyUnusable() error {
	switch {
	case f.Image != nil, f.PDB != nil, f.hasBias:
		return nil
	case f.Windows:
		return cmp.Or(f.Problem, f.missing)
	}
	return f.missing
}

// Paths lists the files.
func (f *Files) Paths() (paths []string) {
	if f.Image != nil {
		paths = append(paths, f.Image.Path)
	}
	if f.Debug != nil && !slices.Contains(paths, f.Debug.Path) {
		paths = append(paths, f.Debug.Path)
	}
	if f.PDB != nil {
		paths = append(paths, f.PDB.Path)
	}
	return paths
}

// Address turns an offset of a module that is not of Windows into an address of its binary.
func (f *Files) Address(offset uint64) (uint64, bool) {
	if f.hasBias {
		return offset + f.bias, true
	}
	return f.Image.Address(offset - f.At)
}

func (f *Files) setBias(bias uint64) {
	f.hasBias = true
	f.bias = bias
}

func (f *Files) placeByImage() {
	switch f.placement.(type) {
	case Whole:
		f.setBias(f.Image.Header().Base)
	case Generated:
		f.setBias(0)
	}
}

// placeByDebugFile lets the debug file name a module whose image is missing, if it can.
func (f *Files) placeByDebugFile() {
	switch placement := f.placement.(type) {
	case Whole:
		f.setBias(f.Debug.Header().Base)
	case Part:
		if bias, ok := f.Debug.CodeBias(placement.Offset, placement.Size); ok {
			f.setBias(bias)
		}
		f.Problem = &Problem{
			Reason: "only its debug file was found, which names frames but cannot unwind them",
			Remedy: RemedyImage,
		}
	}
}
