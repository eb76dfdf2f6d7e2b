"""Shell command lines: which programs they run, which files they touch, which patterns they match.

This is a reminder's trigger and no sandbox: a command that is built at run time, or sits in a
script, is not seen. It takes time in proportion to the line, and reads nothing from the disk.
"""

from mpfs.text.shell.files import Touch, touched
from mpfs.text.shell.patterns import fault, matching
from mpfs.text.shell.programs import Words, simple_commands, spellings

__all__ = ["Touch", "Words", "fault", "matching", "simple_commands", "spellings", "touched"]
