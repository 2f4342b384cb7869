"""What a channel remembers of earlier messages never shows in a later one."""

import dataclasses
import json

import pytest

from warpgrade.findings import Place
from warpgrade.protocol import ProtocolError, control, packing
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.codec import to_json
from warpgrade.protocol.ledger import Entry, Ledger, LineProfile, Profile
from warpgrade.protocol.packing import pack, unpack
from warpgrade.protocol.repeats import Reader, Writer
from warpgrade.report.costs import line_costs

ANY = cmd.ProgramCommand | control.ControlCommand
LAUNCH = cmd.Launch(1, "add", (1, 1, 1), (32, 1, 1), b"first")


def test_messages_that_differ_in_one_part_arrive_as_they_were_sent():
    changes = [{}, {"parameters": b"other"}, {"grid": (2, 1, 1)}, {"origin": Place("a.py", 1)}]
    messages = [dataclasses.replace(LAUNCH, **change) for change in changes]
    messages += [control.Replay((cmd.Upload(8, data),)) for data in (b"a", b"b")]
    messages += [cmd.LoadModule(*texts) for texts in ((b"a", b"b"), (b"b", b"a"))]
    messages += [cmd.Free(8), cmd.UnloadModule(8)]
    writer, reader = Writer(), Reader()
    for message in (each for each in 2 * messages for _ in range(3)):
        text, attachments = writer.write(message)
        assert reader.read(text, ANY, attachments) == message


def test_a_known_text_is_refused_where_it_does_not_belong():
    reader = Reader()
    text, attachments = Writer().write(control.ReadLedger())
    reader.read(text, ANY, attachments)
    with pytest.raises(ProtocolError):
        reader.read(text, cmd.ProgramCommand, attachments)


def test_a_known_text_is_refused_without_its_attachment():
    reader = Reader()
    text, attachments = Writer().write(LAUNCH)
    reader.read(text, ANY, attachments)
    with pytest.raises(ProtocolError):
        reader.read(text, ANY, [])


def test_a_known_text_takes_the_attachment_that_it_names():
    reader, text = Reader(), json.dumps({"type": "Upload", "address": 8, "data": 1}).encode()
    for data in (b"a", b"b"):
        assert reader.read(text, ANY, [b"unused", data]) == cmd.Upload(8, data)


def test_a_message_with_a_dictionary_is_never_shared():
    reader, text = Reader(), Writer().write(Ledger())[0]
    reader.read(text, Ledger, []).counters["launches"] = 1
    assert reader.read(text, Ledger, []) == Ledger()


def long_ledger():
    profiles = [None, *(Profile({"flops": n}, (), 1e-6, "latency") for n in (1, 2))]
    return Ledger(
        tuple(
            Entry("launch", kernel="ab"[n % 2], profile=profiles[n % 3], modelled_end=n, address=n)
            for n in range(1000)
        ),
        peak_bytes=5,
    )


def test_a_ledger_is_packed_small_and_unpacked_whole():
    packed = pack(long_ledger())
    assert (len(packed.rest.entries), len(packed.profiles)) == (2, 3)
    assert unpack(packed) == long_ledger()


def test_launches_that_all_differ_fit_in_a_message_and_keep_every_sum(monkeypatch):
    def launch(n):
        lines = tuple(LineProfile(Place("a.py", line), {"flops": n}, n) for line in range(10))
        profile = Profile({"flops": 10 * n}, lines, 10 * n, "latency")
        return Entry("launch", digest="ab"[n % 2], grid=(n, 1, 1), profile=profile)

    def sums(ledger):
        each = [
            (it.grid, it.profile.counters, it.profile.modelled_seconds) for it in ledger.entries
        ]
        return each, line_costs(ledger.entries)

    monkeypatch.setattr(packing, "PROFILES_BYTES", 400_000)
    ledger = Ledger(tuple(map(launch, range(1000))))
    assert len(to_json(ledger, [])) > 1_000_000
    assert len(to_json(packed := pack(ledger), [])) < 400_000
    assert sums(unpack(packed)) == sums(ledger)
    assert unpack(packed).entries[-1] == ledger.entries[-1]


@pytest.mark.parametrize("damage", [{"rows": b"short"}, {"profiles": ()}, {"rest": Ledger()}])
def test_a_damaged_ledger_is_refused(damage):
    with pytest.raises(ProtocolError):
        unpack(dataclasses.replace(pack(long_ledger()), **damage))
