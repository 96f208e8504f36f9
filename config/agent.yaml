# A lab camera. Copy this file, and pass it as --config FILE or params_file:=FILE.
# docs/reference/settings.md lists every setting.
/**:
  ros__parameters:
    config_version: 1
    sensor: ["webcam:0"]
    watch:
      - "a person is at the bench"
    speaker: ["print"]
    glance_fps: 1.0
    arm: false
