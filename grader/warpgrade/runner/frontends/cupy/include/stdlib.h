// NVRTC declares abs, malloc and free by itself.
#pragma once
