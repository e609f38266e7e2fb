"""Run by gdb: saves the registers, the stack and the true return addresses at each instruction of steps.c.

The truth comes from watching calls and returns go by, not from gdb's unwinder, which
is wrong for signed return addresses and for EHABI prologues.
"""

import re

import gdb

CALL = re.compile(r"(call[lq]?|blx?|blr)\s")


def register(name: str) -> int:
    value = gdb.selected_frame().read_register(name)
    return int(value) & (1 << 8 * value.type.sizeof) - 1


def state(returns: str, top: int) -> str:
    names = [r.name for r in gdb.selected_frame().architecture().registers("general")]
    registers = " ".join(f"{n}={register(n):x}" for n in names if re.fullmatch(r"[rex]\w{1,2}|sp|lr|pc", n) and n != "es")
    stack = gdb.selected_inferior().read_memory(register("sp"), top - register("sp"))
    return f"{returns}|{registers}|{stack.hex()}\n"


def main() -> None:
    top = register("sp")  # the environment lies above this
    returns: list[int] = []
    with open("steps.txt", "w") as out:
        while gdb.selected_frame().name() != "raises":
            out.write(state(" ".join(f"{address:x}" for address in reversed(returns)), top))
            instruction = gdb.selected_frame().architecture().disassemble(register("pc"))[0]
            if CALL.match(instruction["asm"]):
                returns.append(register("pc") + instruction["length"])
            gdb.execute("stepi", to_string=True)
            if returns and register("pc") == returns[-1]:
                returns.pop()
        gdb.execute("handle SIGUSR1 nostop noprint pass")
        gdb.execute("break *in_handler")
        for _ in range(2):
            gdb.execute("continue")
            out.write(state("signal", top))
    gdb.execute("kill")


main()
