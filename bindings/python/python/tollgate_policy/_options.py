"""A gate from a handful of settings, for hosts that want no policy file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from . import _native
from ._call import StrPath
from ._card import PermissionCallback
from ._gate import Gate
from ._policy import Context, Policy


@dataclass(frozen=True, kw_only=True)
class PermissionOptions:
    """Settings that compile to a policy, on top of the starter policy's fences.

    An entry of a list is a program and some of its words, as in a shell, in which `*` is any text. It matches by
    meaning: `rm -rf` also matches `ls && rm -f -r x`.
    """

    yolo_mode: bool = False
    """Whether changes and commands are granted, subject to the other options. Otherwise only reads are."""
    yolo_prompt: str | None = None
    """The warning that is logged once, when yolo mode starts, in place of the usual one."""
    command_allowlist: Sequence[str] = ()
    """The commands granted in yolo mode; others that do more than read are asked. Empty grants all."""
    command_denylist: Sequence[str] = ()
    """The commands denied in every mode."""
    delete_file_protection: bool = True
    """Whether deleting is asked even in yolo mode, by file tool and by command alike."""
    permission_callback: PermissionCallback | None = None
    """Asks the owner, and may be async. By default the terminal prompt does."""

    def gate(
        self,
        context: Context | StrPath = ".",
        *,
        timeout: float | None = None,
        memory: StrPath | bool = False,
        audit: StrPath | None = None,
        confining: bool = False,
    ) -> Gate:
        """A gate with these settings. The arguments are those of `Gate`."""
        return Gate(self, context, timeout=timeout, memory=memory, audit=audit, confining=confining)

    def policy(self) -> Policy:
        """The policy that these settings stand for."""
        return Policy._wrap(self._native.policy())

    def policy_text(self) -> str:
        """The same as text, without the starter policy."""
        return self._native.policy_text()

    @property
    def _native(self) -> _native.Options:
        return _native.Options(
            self.yolo_mode,
            self.yolo_prompt,
            self.command_allowlist,
            self.command_denylist,
            self.delete_file_protection,
        )
