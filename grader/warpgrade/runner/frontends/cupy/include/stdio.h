// NVRTC declares printf by itself.
#pragma once
