// NVRTC declares memcpy and memset by itself.
#pragma once
