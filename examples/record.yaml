# Records the modelled scene into one-minute files:  rdaq run examples/record.yaml --duration 10s
version: 1
source:
  kind: model
  format: ci16_le
  rate: 10 MS/s
  center: 1.42 GHz
spectrum: {fft: 4096, window: hann, overlap: 0.5}
record:
  dir: captures # beside this file
  mode: continuous
  max_file_duration: 1 min
