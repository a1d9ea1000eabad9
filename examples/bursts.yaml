# Lists the bursts in a recording:  rdaq analyze FILE --config examples/bursts.yaml
version: 1
spectrum: {fft: 1024}
triggers:
  - {name: burst, kind: power, window: 48, above: -30 dBFS, merge: 0, min_length: 96}
