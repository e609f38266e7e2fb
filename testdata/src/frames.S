/* Functions with unusual frames, for x86-64. Tests lay out their stacks by hand,
   from these instructions; a label marks each place where a pc or a return address lies. */

#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

FUNCTION(root)
	.cfi_startproc
	.cfi_undefined rip
	call by_rbx
root_return:
	hlt
	.cfi_endproc
END(root)

/* Its frame is found through rbx, as in the dynamic loader's resolver. */
FUNCTION(by_rbx)
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
	mov %rsp, %rbx
	.cfi_def_cfa_register rbx
	and $-64, %rsp
	call saves_rbx
by_rbx_return:
	hlt
	.cfi_endproc
END(by_rbx)

FUNCTION(saves_rbx)
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
	xor %ebx, %ebx
	call leaf
saves_rbx_return:
	pop %rbx
	.cfi_def_cfa_offset 8
saves_rbx_popped:
	ret
	.cfi_endproc
END(saves_rbx)

FUNCTION(leaf)
	.cfi_startproc
	ret
	.cfi_endproc
END(leaf)

/* gcc's realigned frame: the CFA is stored at rbp - 8, and rbx at rbp - 16. */
FUNCTION(realigned)
	.cfi_startproc
	.cfi_escape 0x0f, 3, 0x76, 0x78, 0x06
	.cfi_escape 0x10, 6, 2, 0x76, 0
	.cfi_escape 0x10, 3, 2, 0x76, 0x70
	call leaf
realigned_return:
	hlt
	.cfi_endproc
END(realigned)

FUNCTION(by_rbp)
	.cfi_startproc
	.cfi_def_cfa rbp, 16
	.cfi_offset rbp, -16
	call leaf
by_rbp_return:
	hlt
	.cfi_endproc
END(by_rbp)

FUNCTION(stuck)
	.cfi_startproc
	.cfi_def_cfa_offset 0
	.cfi_same_value rip
	hlt
	.cfi_endproc
END(stuck)

/* The rest has no call frame information. */
FUNCTION(bare_with_frame)
	push %rbp
bare_pushed:
	mov %rsp, %rbp
	sub $16, %rsp
bare_body:
	call leaf
bare_return:
	leave
	ret
END(bare_with_frame)

FUNCTION(bare_frameless)
	nop
bare_frameless_body:
	nop
	call leaf
bare_frameless_return:
	nop
	ret
END(bare_frameless)

FUNCTION(sigreturn)
	mov $15, %rax
	syscall
END(sigreturn)

FUNCTION(_start)
	hlt
END(_start)
