format: 1
title: Test course
tracks:
  - {id: basics, title: Basics, exercises: [scale]}
assessments:
  - id: final
    title: Final assessment
    exercises: [scale, tour]
    pass_mark: 70
    minutes: 120
