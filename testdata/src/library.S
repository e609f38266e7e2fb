/* A library that names an entry point, as old linkers make them do, for x86-64.
   As in frames.S, tests lay out the stacks by hand. */

#define FUNCTION(name) .type name, @function; name:
#define END(name) .size name, . - name

/* It has no description, as the code that starts a program may not. */
	.globl nominal_entry
FUNCTION(nominal_entry)
	ret
END(nominal_entry)

FUNCTION(root)
	.cfi_startproc
	.cfi_undefined rip
	call misdescribed
root_return:
	hlt
	.cfi_endproc
END(root)

/* Its frame is 16 bytes, as .debug_frame says. Only the separate debug file keeps that section. */
FUNCTION(misdescribed)
	.cfi_startproc
	.cfi_def_cfa_offset 48
	hlt
	.cfi_endproc
.Lmisdescribed_end:
END(misdescribed)

	.section .debug_frame, "", @progbits
	.long 2f - 1f
1:	.long 0xffffffff
	.byte 1, 0, 1, 0x78, 16 /* version, no augmentation, the two alignments, the column of rip */
	.byte 0x0c, 7, 16       /* the CFA is rsp + 16 */
	.byte 0x90, 1           /* rip is at CFA - 8 */
	.balign 8, 0
2:	.long 4f - 3f
3:	.long 0
	.quad misdescribed, .Lmisdescribed_end - misdescribed
4:
