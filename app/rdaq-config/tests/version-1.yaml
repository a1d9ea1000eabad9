# A version-1 config that uses every section. It must keep loading, so never edit it.
version: 1
source:
  kind: model
  format: ci16_le
  rate: 125 MS/s
  center: 1.42 GHz
  channels: 2
  bits: 14
  align: right
  signal: counter
  first_sample: 8070450532247928831
pool: {block: 2 MiB, size: 256 MiB, memory: pinned, gpu_access: in-place}
spectrum: {fft: 1024, window: blackman-harris, overlap: 0.75}
processing:
  backend: cuda
  threads: 3
triggers:
  - {name: burst, kind: power, window: 48, above: -30 dBFS, merge: 0, min_length: 96}
  - name: weak
    kind: power
    channel: 1
    window: 1000
    above: -62.5
record:
  dir: night
  mode: off
  max_file_size: 4 GB
  max_file_duration: 1h30m
http:
  listen: localhost:9000
