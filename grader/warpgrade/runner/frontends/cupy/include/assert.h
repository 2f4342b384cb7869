// NVRTC defines assert by itself.
#pragma once
