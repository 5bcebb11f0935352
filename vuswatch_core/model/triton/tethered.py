"""`python tethered.py PARENT_PID COMMAND...` becomes COMMAND, which Linux then kills as soon as the parent dies.

A `preexec_fn` could ask for the same, but it forks, and a fork while gRPC's threads run can abort the child.
"""

import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1

if __name__ == "__main__":
    parent, *command = sys.argv[1:]
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() == int(parent):  # otherwise it has died already
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execv(command[0], command)
