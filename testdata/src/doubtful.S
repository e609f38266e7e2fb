/* Code whose descriptions are wrong or missing, and callers of generated code, for x86-64.
   As in frames.S, tests lay out the stacks by hand. */

#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

FUNCTION(_start)
	.cfi_startproc
	.cfi_undefined rip
	call keeps_frame
start_return:
	call *%rax
start_indirect_return:
	hlt
	.cfi_endproc
END(_start)

/* It has no symbol and no description, like the C runtime's helpers in a stripped program. */
.Lafter_start:
	ret

FUNCTION(keeps_frame)
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register rbp
	call *%rax
keeps_frame_return:
	hlt
	.cfi_endproc
END(keeps_frame)

FUNCTION(sibling)
	.cfi_startproc
	.cfi_def_cfa rbp, 16
	.cfi_offset rbp, -16
	call *%rax
sibling_return:
	hlt
	.cfi_endproc
END(sibling)

FUNCTION(omits_frame)
	.cfi_startproc
	call *%rax
omits_frame_return:
	hlt
	.cfi_endproc
END(omits_frame)

/* Android enters it with a return address of zero. */
FUNCTION(__start_thread)
	.cfi_startproc
	call omits_frame
start_thread_return:
	hlt
	.cfi_endproc
END(__start_thread)

/* One description covers the interpreter and its helper, which has no frame. */
FUNCTION(interpreter)
	.cfi_startproc
	.cfi_def_cfa_offset 32
	call helper
interpreter_return:
	hlt
helper:
	nop
helper_body:
	ret
	.cfi_endproc
END(interpreter)

/* .eh_frame is right about it, and .debug_frame says that its frame is 48 bytes. */
FUNCTION(stale)
	.cfi_startproc
	.cfi_def_cfa_offset 16
	call stale
stale_return:
	hlt
	.cfi_endproc
.Lstale_end:
END(stale)

	.section .debug_frame, "", @progbits
	.long 2f - 1f
1:	.long 0xffffffff
	.byte 1, 0, 1, 0x78, 16 /* version, no augmentation, the two alignments, the column of rip */
	.byte 0x0c, 7, 48       /* the CFA is rsp + 48 */
	.byte 0x90, 1           /* rip is at CFA - 8 */
	.balign 8, 0
2:	.long 4f - 3f
3:	.long 0
	.quad stale, .Lstale_end - stale
4:
