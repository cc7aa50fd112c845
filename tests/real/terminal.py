"""Runs a command in a pseudo-terminal, driven by lines of JSON. Usage: terminal.py PROGRAM ARGUMENT...

["answer", QUESTION, TEXT] waits for the question and then types. ["end"] waits for the exit. Each is answered with
all that the terminal has shown.
"""

import json
import os
import pty
import select
import sys
import termios
import time

pid, terminal = pty.fork()
if pid == 0:
    os.execve(sys.argv[1], sys.argv[1:], {**os.environ, "TERM": "xterm"})
termios.tcsetwinsize(terminal, (40, 200))
shown, answered = b"", 0


def read() -> bool:
    global shown
    assert select.select([terminal], [], [], 60)[0], shown
    try:
        more = os.read(terminal, 4096)
    except OSError:  # the program has ended
        return False
    shown += more
    return bool(more)


def echoes() -> bool:
    return bool(termios.tcgetattr(terminal)[3] & termios.ECHO)


for line in sys.stdin:
    step, *words = json.loads(line)
    status = None
    if step == "answer":
        question, text = words
        while question.encode() not in shown[answered:]:
            assert read(), shown
        answered = shown.index(question.encode(), answered) + len(question)
        # The question comes first, and a person is slower than what follows it.
        time.sleep(0.2)
        os.write(terminal, text.encode())
    else:
        while read():
            pass
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    print(json.dumps({"shown": shown.decode(errors="replace"), "status": status, "echoes": echoes()}), flush=True)
