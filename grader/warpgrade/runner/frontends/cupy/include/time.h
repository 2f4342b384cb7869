// NVRTC declares clock by itself.
#pragma once
