name: Test and build
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  extended:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: sudo apt-get update && sudo apt-get install -y libgl1 libegl1 libgl1-mesa-dri libxi6 libxkbcommon0 libsm6
      - run: uv run pytest --render -m extended

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      # These runners have no graphics driver that EEVEE can use.
      - run: uv run pytest --render -k "not eevee"

  godot:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      GODOT_VERSION: 4.6.3-stable
      GODOT: /tmp/godot
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Download Godot
        run: |
          curl --fail --location --output /tmp/godot.zip \
            "https://github.com/godotengine/godot/releases/download/$GODOT_VERSION/Godot_v${GODOT_VERSION}_linux.x86_64.zip"
          unzip -p /tmp/godot.zip > "$GODOT"
          chmod +x "$GODOT"
      - run: uv run pytest tests/exporters/test_godot_engine.py

  zips:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: uv run scripts/build_extension.py --platform all
      - run: uv run scripts/build_extension.py --python 3.14
      - uses: actions/upload-artifact@v4
        with:
          name: extensions
          path: dist/*.zip
