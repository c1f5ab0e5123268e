# Python loads this first. It tells casebook of a MemoryError, which a traceback's words cannot.
import os, sys

def hook(kind, error, trace, usual=sys.excepthook, notes=os.environ.get("CASEBOOK_NOTES")):
    if notes and issubclass(kind, MemoryError):
        os.write(os.open(notes, os.O_WRONLY), b"M")
    usual(kind, error, trace)

sys.excepthook = hook
