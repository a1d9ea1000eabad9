version: 1
source: {kind: model, signal: scene, format: ci16_le, rate: 20 MS/s, center: 1.42 GHz}
pool: {block: 1 MiB, size: 256 MiB}
