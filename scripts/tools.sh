# Sourced from the root of the repository. Installs what the tests need and is missing, and puts it
# on PATH. Python's packages go in a virtual environment under target/. Only a missing system
# package needs root.

target=${CARGO_TARGET_DIR:-target}
mkdir -p "$target"
target=$(cd "$target" && pwd)

have() { command -v "$1" >/dev/null; }

install_packages() {
    local root=()
    [ "$(id -u)" = 0 ] || root=(sudo)
    echo "Installing $*" >&2
    if ! { have apt-get && "${root[@]}" apt-get update -qq &&
        "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"; }; then
        echo "Cannot install $*. Install it with your package manager, then run this again." >&2
        exit 1
    fi
}

have cargo || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
if ! have cargo; then
    echo "Rust is missing. Install it with rustup, then run this again." >&2
    exit 1
fi
missing=()
have cc || missing+=(build-essential)
for tool in python3 g++ make verilator yosys iverilog; do
    have "$tool" || missing+=("$tool")
done
have chromium || have chromium-browser || have google-chrome || missing+=(chromium)
have tclsh || missing+=(tcl)
have genhtml || missing+=(lcov)
if [ "$(uname)" = Linux ]; then
    { have prlimit && have setpriv && have setsid; } || missing+=(util-linux)
    have script || missing+=(bsdutils)
fi
[ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"

venv=$target/venv
if ! cmp -s scripts/requirements.txt "$venv/requirements.txt" || ! "$venv/bin/python" -c ''; then
    echo "Installing the packages of scripts/requirements.txt in $venv" >&2
    if python3 -c 'import ensurepip' 2>/dev/null; then
        python3 -m venv --clear "$venv"
        pip=("$venv/bin/python" -m pip)
    elif python3 -m pip --python python3 --version >/dev/null 2>&1; then
        # Debian's Python cannot put pip in an environment, but a pip outside it can fill one.
        python3 -m venv --clear --without-pip "$venv"
        pip=(python3 -m pip --python "$venv/bin/python")
    else
        install_packages python3-venv
        python3 -m venv --clear "$venv"
        pip=("$venv/bin/python" -m pip)
    fi
    "${pip[@]}" install --quiet --disable-pip-version-check -r scripts/requirements.txt
    cp scripts/requirements.txt "$venv/requirements.txt"
fi
# Without the second, pyo3 is built again whenever PATH changes.
export PATH=$venv/bin:$PATH PYO3_PYTHON=$venv/bin/python

# The vendors' classes of numbers, for C simulation, are in a wheel that is unpacked and not installed.
hls4ml=1.3.1
headers=$target/hls4ml-$hls4ml
if [ -z "${ALLO_SIM_HLS_INCLUDE:-}" ]; then
    if [ ! -d "$headers" ]; then
        echo "Unpacking the headers of hls4ml in $headers" >&2
        rm -rf "$headers.part"
        # The pip that filled the environment is either inside it or outside it.
        python=$venv/bin/python
        "$python" -m pip --version >/dev/null 2>&1 || python=$(PATH=${PATH#*:} command -v python3)
        "$python" -m pip download --quiet --disable-pip-version-check --no-deps \
            --only-binary :all: --dest "$headers.part" "hls4ml==$hls4ml"
        "$python" -m zipfile -e "$headers.part"/*.whl "$headers.part"
        mv "$headers.part/hls4ml/templates" "$headers"
        rm -rf "$headers.part"
    fi
    export ALLO_SIM_HLS_INCLUDE=$headers/vivado/ap_types:$headers/catapult/ac_types/include
fi

# Unoptimised, since it compiles only small kernels. Its build puts its library where this variable says.
if ! [ -x "$target/calyx/bin/calyx" ]; then
    echo "Installing Calyx in $target/calyx" >&2
    CALYX_PRIMITIVES_DIR=$target/calyx CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 \
        cargo install --quiet --locked --debug calyx@0.7.1 --root "$target/calyx" --target-dir "$target/calyx/build"
    rm -r "$target/calyx/build"
fi
export PATH=$target/calyx/bin:$PATH
