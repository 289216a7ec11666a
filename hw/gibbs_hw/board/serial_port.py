"""Open a serial port at the boards' baud rate, or say why that cannot be done."""

import errno
import os
import re
from contextlib import suppress

import serial

from gibbs_ref import GibbsError

from .packets import BAUD

# On Windows pyserial gives no errno, only the system's error as text: its errno, its message and Windows' own code.
_WINDOWS_OPEN_ERROR = re.compile(r"could not open port .*: \w+\((\d+), ['\"](.*)['\"], None, \d+\)")


class PortError(GibbsError):
    """The serial port cannot be used, or no board answers on it."""


def open_port(name: str, *, read_seconds: float, write_seconds: float) -> serial.Serial:
    """For this process alone, with the given timeouts."""
    try:
        port = serial.Serial(name, BAUD, timeout=read_seconds, write_timeout=write_seconds, exclusive=True)
    except Exception as error:  # pyserial lets termios.error through, which is no OSError and which Windows lacks
        raise PortError(_explain(name, error)) from error
    # An FTDI chip would otherwise hold the end of each reply back for 16 ms. Not every port or system can.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)
    return port


def _explain(name: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    if windows := _WINDOWS_OPEN_ERROR.fullmatch(str(error)):
        # Windows denies access to a port that is open elsewhere.
        busy, cause = int(windows[1]) == errno.EACCES, windows[2]
    elif code in (None, errno.ENOTTY, errno.EINVAL):
        busy, cause = False, f"it does not work as one at {BAUD:,} baud ({error})"
    else:
        busy, cause = code in (errno.EAGAIN, errno.EBUSY), os.strerror(code)
    if busy:
        return f"the serial port {name} is busy: another program has it open"
    return f"cannot open the serial port {name}: {cause}"
