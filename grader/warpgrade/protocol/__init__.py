"""Messages between the judge, the runner and the device. Every byte received is untrusted."""

from warpgrade.protocol.channel import Channel, ChannelClosed
from warpgrade.protocol.codec import ProtocolError

__all__ = ["Channel", "ChannelClosed", "ProtocolError"]
