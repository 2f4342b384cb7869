format: 1
title: Test course
tracks:
- id: basics
  title: Basics
  exercises:
  - scale
