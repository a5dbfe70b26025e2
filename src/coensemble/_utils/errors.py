"""The errors that are no bugs. The command shows each as one line."""


class InputError(ValueError):
    """A table, label, option or parameter cannot be used. The message says which, and why."""


class RunError(RuntimeError):
    """The input is sound, but the job could not be run; for example, every model failed."""
