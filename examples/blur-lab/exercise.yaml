format: 1
title: "Lab: blur an image"
harness:
  drivers: [driver.cu]
  needs: [blur]
  files: [lab.h]
arguments:
  picture: {dtype: uint8, shape: [height, width], memory: host}
  # Rounding the mean down or to the nearest level are both right.
  blurred: {dtype: uint8, shape: [height, width], memory: host, role: output, atol: 1}
correctness: {points: 100}
hints:
  - Get the copies right first, with a kernel that only copies each pixel.
