"""Why a port cannot be opened. pyserial's own code for each system runs here, on stand-ins for the system's calls."""

import errno
import importlib.util
import sys
import termios
from unittest.mock import Mock

import pytest
import serial

from gibbs_hw import PortError, SerialLink

BAD_RATE = "it does not work as one at 3,000,000 baud"


def use_backend(monkeypatch, name, system):
    spec = importlib.util.find_spec(name)
    backend = importlib.util.module_from_spec(spec)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr("os.uname", lambda: ("", "", "24.0.0"))
        spec.loader.exec_module(backend)
    monkeypatch.setattr(serial, "Serial", backend.Serial)
    return backend


@pytest.mark.parametrize(
    ("opens", "error", "message"),
    [
        (False, (errno.ENOENT, "The system cannot find the file specified.", None, 2), "COM3: The system cannot find"),
        (False, (errno.ENOENT, "Le fichier n'existe pas.", None, 2), "COM3: Le fichier n'existe pas"),
        (False, (errno.EACCES, "Access is denied.", None, 5), "COM3 is busy"),
        (False, (errno.EINVAL, "The semaphore timeout period has expired.", None, 121), "COM3: The semaphore"),
        (True, (errno.EINVAL, "The parameter is incorrect.", None, 87), BAD_RATE),
    ],
    ids=["missing", "missing, in French", "busy", "unreachable", "too fast"],
)
def test_windows_errors_keep_their_cause(monkeypatch, opens, error, message):
    win32 = Mock(INVALID_HANDLE_VALUE=-1, **{"CreateFile.return_value": 4 if opens else -1})
    win32.SetCommState.return_value = False
    for flag in ("GENERIC_READ", "GENERIC_WRITE", "FILE_ATTRIBUTE_NORMAL", "FILE_FLAG_OVERLAPPED"):
        setattr(win32, flag, 0)
    monkeypatch.setattr(serial, "win32", win32, raising=False)
    backend = use_backend(monkeypatch, "serial.serialwin32", "win32")
    backend.ctypes = Mock(WinError=lambda: OSError(*error))
    with pytest.raises(PortError, match=message):
        SerialLink("COM3")


def test_a_macos_port_that_refuses_the_baud_rate(monkeypatch, terminal):
    """As its pseudo-terminals do, which is one reason why `gibbs board` needs Linux."""
    monkeypatch.delattr(termios, "B3000000")
    backend = use_backend(monkeypatch, "serial.serialposix", "darwin")
    backend.fcntl = Mock(LOCK_EX=0, LOCK_NB=0, **{"ioctl.side_effect": OSError(errno.ENOTTY, "Inappropriate ioctl")})
    with pytest.raises(PortError, match=BAD_RATE):
        SerialLink(terminal[0])


def test_a_linux_port_that_refuses_the_baud_rate(monkeypatch, terminal):
    monkeypatch.setattr(termios, "tcsetattr", Mock(side_effect=termios.error(errno.EINVAL, "Invalid argument")))
    with pytest.raises(PortError, match=BAD_RATE):
        SerialLink(terminal[0])
