"""The compiled part of docking. Lengths are in Å and energies in kJ/mol, in single precision.

A pose is an array (3, padded atoms) of x, y and z, and `poses` stacks one for each guest.
"""

import logging

from numba.core import event


class _CompilationNotice(event.Listener):
    """Says once why the first docking is slow. Loading compiled code from disk raises no event."""

    has_spoken = False

    def on_start(self, started: event.Event) -> None:
        if not self.has_spoken and started.data["dispatcher"].__module__.startswith(__name__):
            self.has_spoken = True
            logging.getLogger(__name__).warning(
                "Compiling the docking code for this computer, once. That takes half a minute."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
