# Makes a draft release from a tag. docs/releasing.md has the steps before and after.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/checks.yml

  pack:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          package-manager-cache: false
      - name: Take the notes from the changelog
        run: |
          version=$(node -p 'require("./package.json").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, and package.json says $version."
            exit 1
          fi
          mkdir "$RUNNER_TEMP/release"
          notes="$RUNNER_TEMP/release/notes.md"
          awk -v version="$version" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md >"$notes"
          if ! grep -q . "$notes"; then
            echo "::error::CHANGELOG.md says nothing of $version."
            exit 1
          fi
      - name: Pack the bot and the SDK
        run: |
          npm ci
          npm pack --pack-destination "$RUNNER_TEMP/release"
          npm pack --pack-destination "$RUNNER_TEMP/release" --workspace nahida-sdk
          cd "$RUNNER_TEMP/release"
          sha256sum -- *.tgz >SHA256SUMS
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: ${{ runner.temp }}/release

  # The only job that may write. It runs no code from the repository or its dependencies.
  draft:
    needs: [checks, pack]
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" ./*.tgz SHA256SUMS --draft --verify-tag --title "$GITHUB_REF_NAME" --notes-file notes.md
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
