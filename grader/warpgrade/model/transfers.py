"""Seconds for copies and fills."""

from warpgrade.model.cards import Card


def across_bus(card: Card, size: int, pinned: bool) -> float:
    rate = card.real_pinned_bytes_per_second if pinned else card.real_pageable_bytes_per_second
    return card.launch_seconds + size / (rate * card.scale)


def on_device(card: Card, moved_bytes: int) -> float:
    return card.launch_seconds + moved_bytes / card.dram_bytes_per_second
