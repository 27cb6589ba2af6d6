- id: imgquant
  name: imgquant
  description: Compress the staged images in place, with the options in imgquant.toml.
  entry: imgquant compress --in-place --quiet
  language: python
  files: (?i)\.(a?png|gif|webp|jpe?g|avif)$
  require_serial: true  # imgquant uses all cores itself.
- id: imgquant-check
  name: imgquant --check
  description: Fail if a staged image could be at least 1% smaller or has private metadata, without changing it.
  entry: imgquant compress --check --quiet
  language: python
  files: (?i)\.(a?png|gif|webp|jpe?g|avif)$
  require_serial: true
