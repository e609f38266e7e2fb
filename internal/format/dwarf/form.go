package dwarf

import "github.com/stackloom/stackloom/internal/format/cursor"

// A form is the encoding of an attribute, DW_FORM_*.
type form uint16

const (
	formAddr          form = 0x01
	formBlock2        form = 0x03
	formBlock4        form = 0x04
	formData2         form = 0x05
	formData4         form = 0x06
	formData8         form = 0x07
	formString        form = 0x08
	formBlock         form = 0x09
	formBlock1        form = 0x0a
	formData1         form = 0x0b
	formFlag          form = 0x0c
	formSdata         form = 0x0d
	formStrp          form = 0x0e
	formUdata         form = 0x0f
	formRefAddr       form = 0x10
	formRef1          form = 0x11
	formRef2          form = 0x12
	formRef4          form = 0x13
	formRef8          form = 0x14
	formRefUdata      form = 0x15
	formIndirect      form = 0x16
	formSecOffset     form = 0x17
	formExprloc       form = 0x18
	formFlagPresent   form = 0x19
	formStrx          form = 0x1a
	formAddrx         form = 0x1b
	formRefSup4       form = 0x1c
	formStrpSup       form = 0x1d
	formData16        form = 0x1e
	formLineStrp      form = 0x1f
	formRefSig8       form = 0x20
	formImplicitConst form = 0x21
	formLoclistx      form = 0x22
	formRnglistx      form = 0x23
	formRefSup8       form = 0x24
	formStrx1         form = 0x25
	formStrx2         form = 0x26
	formStrx3         form = 0x27
	formStrx4         form = 0x28
	formAddrx1        form = 0x29
	formAddrx2        form = 0x2a
	formAddrx3        form = 0x2b
	formAddrx4        form = 0x2c
	formGNUAddrIndex  form = 0x1f01
	formGNUStrIndex   form = 0x1f02
	formGNURefAlt     form = 0x1f20
	formGNUStrpAlt    form = 0x1f21
)

// variableSize is the size of a form that has to be decoded to be skipped.
const variableSize = -1

// An encoding is what the sizes of forms depend on.
type encoding struct {
	version                 uint16
	addressSize, offsetSize int
}

func (e encoding) size(f form) int {
	switch f {
	case formFlagPresent, formImplicitConst:
		return 0
	case formData1, formFlag, formRef1, formStrx1, formAddrx1:
		return 1
	case formData2, formRef2, formStrx2, formAddrx2:
		return 2
	case formStrx3, formAddrx3:
		return 3
	case formData4, formRef4, formRefSup4, formStrx4, formAddrx4:
		return 4
	case formData8, formRef8, formRefSig8, formRefSup8:
		return 8
	case formData16:
		return 16
	case formAddr:
		return e.addressSize
	case formRefAddr:
		if e.version == 2 {
			return e.addressSize
		}
		return e.offsetSize
	case formStrp, formSecOffset, formStrpSup, formLineStrp, formGNURefAlt, formGNUStrpAlt:
		return e.offsetSize
	}
	return variableSize
}

// A value is an attribute as stored: a constant, offset or index.
// For a string or an expression that lies in the entry itself, it is the position.
type value struct {
	form form
	n    uint64
}

func (e encoding) read(c *cursor.Cursor, f form) value {
	for f == formIndirect {
		f = form(c.ULEB())
	}
	v := value{form: f}
	switch f {
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx, formGNUAddrIndex, formGNUStrIndex:
		v.n = c.ULEB()
	case formSdata:
		v.n = uint64(c.SLEB())
	case formString:
		v.n = uint64(c.Pos())
		c.CString()
	case formExprloc, formBlock:
		v.n = uint64(c.Pos())
		c.Skip(c.ULEB())
	case formBlock1:
		v.n = uint64(c.Pos())
		c.Skip(uint64(c.U8()))
	case formBlock2:
		c.Skip(uint64(c.U16()))
	case formBlock4:
		c.Skip(uint64(c.U32()))
	default:
		v.n = c.Uint(e.size(f)) // the size of an unknown form fails the cursor
	}
	return v
}

func (f form) isAddressIndex() bool {
	return f == formAddrx || f >= formAddrx1 && f <= formAddrx4 || f == formGNUAddrIndex
}

func (f form) isStringIndex() bool {
	return f == formStrx || f >= formStrx1 && f <= formStrx4 || f == formGNUStrIndex
}
