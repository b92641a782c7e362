name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: poolguard${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Build the binary and the wheel
        run: |
          rustup update stable --no-self-update
          pipx run maturin build --profile dist --locked --out dist
      - name: See it block one plan and pass another
        run: |
          status=0
          "target/dist/$PROGRAM" check fixtures/otc/data-disk-grown/plan.json || status=$?
          test "$status" = 1
          "target/dist/$PROGRAM" check fixtures/otc/safe-no-changes/plan.json
      - name: Pack
        run: |
          mkdir pack
          cp "target/dist/$PROGRAM" README.md pack
          "pack/$PROGRAM" man >pack/poolguard.1
          tar -czf "dist/poolguard-$GITHUB_REF_NAME-$TARGET.tar.gz" -C pack .
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          merge-multiple: true
      - name: Make a draft release with checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum poolguard-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes poolguard-* SHA256SUMS
