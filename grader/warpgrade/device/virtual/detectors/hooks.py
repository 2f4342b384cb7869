"""For each hook that every launch calls, the detectors that override it."""

from collections.abc import Callable, Iterable

from warpgrade.device.virtual.detectors.base import Detector


class Hooks:
    def __init__(self, detectors: Iterable[Detector]) -> None:
        self.detectors = list(detectors)
        self._sort()

    def add(self, detector: Detector) -> None:
        self.detectors.append(detector)
        self._sort()

    def remove(self, detector: Detector) -> None:
        self.detectors.remove(detector)
        self._sort()

    def _sort(self) -> None:
        self.before_launch = self._overriding("before_launch")
        self.check_resources = self._overriding("check_resources")
        self.check_limits = self._overriding("check_limits")
        self.before_run = self._overriding("before_run")
        self.on_pause = self._overriding("on_pause")
        self.after_run = self._overriding("after_run")
        self.review = self._overriding("review")
        self.after_launch = self._overriding("after_launch")
        self.before_transfer = self._overriding("before_transfer")
        self.on_enqueue = self._overriding("on_enqueue")

    def _overriding(self, name: str) -> list[Callable[..., None]]:
        hooks = (getattr(detector, name) for detector in self.detectors)
        return [it for it in hooks if getattr(it, "__func__", None) is not getattr(Detector, name)]
