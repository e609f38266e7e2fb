"""Keeps the parser, the compiler, the regular expression engine and several codecs of CPython busy for some seconds."""
import argparse
import ast
import json
import pickle
import re
import sys
import time

with open(argparse.__file__, encoding="utf-8") as file:
    source: str = file.read()
deadline: float = time.monotonic() + float(sys.argv[1])
while time.monotonic() < deadline:
    tree = ast.parse(source)
    compile(tree, "argparse", "exec")
    words = sorted(re.findall(r"\w+", ast.dump(tree)))
    pickle.loads(pickle.dumps(json.loads(json.dumps(words))))
