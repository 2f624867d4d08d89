name: kmatrix gate
description: Fails a change whose Kafka client works worse than that of its base.

inputs:
  matrix:
    description: The matrix. Its clients name their lock files with `from:`.
    default: kmatrix.yaml
  base:
    description: The git revision to compare with. Its merge base with the checkout must have been fetched.
    default: ${{ github.event.pull_request.base.sha }}
  artifact:
    description: The name under which the report is uploaded.
    default: kmatrix-report

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        echo "path=$PWD" >>"$GITHUB_OUTPUT"
        echo "hash=$(find Cargo.lock harness scenarios -type f -print0 | sort -z | xargs -0 shasum | shasum | cut -c1-16)" >>"$GITHUB_OUTPUT"
    - id: binary
      uses: actions/cache/restore@v4
      with:
        path: ~/.local/kmatrix
        key: kmatrix-binary-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$SOURCE" --root ~/.local/kmatrix
      env:
        SOURCE: ${{ steps.source.outputs.path }}
    # Saved by steps of their own, as a gate that blocks fails the job, and a failed job saves no cache.
    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ~/.local/kmatrix
        key: ${{ steps.binary.outputs.cache-primary-key }}
    - id: supplies
      uses: actions/cache/restore@v4
      with:
        path: ~/.cache/kmatrix
        key: kmatrix-supplies-${{ runner.os }}-${{ runner.arch }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: kmatrix-supplies-${{ runner.os }}-${{ runner.arch }}-
    - id: gate
      shell: bash
      run: PATH=~/.local/kmatrix/bin:$PATH "$GITHUB_ACTION_PATH/gate.sh"
      env:
        MATRIX: ${{ inputs.matrix }}
        BASE: ${{ inputs.base }}
        OUT: ${{ runner.temp }}/kmatrix-report
    - if: ${{ !cancelled() && steps.gate.outputs.ran == 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ~/.cache/kmatrix
        key: ${{ steps.supplies.outputs.cache-primary-key }}
    - if: ${{ !cancelled() && steps.gate.outputs.reported == 'true' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/kmatrix-report
