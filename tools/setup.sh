# Installs what ./dev needs and finds missing. Sourced by ./dev.

export TFSCOPE_ENVS=${TFSCOPE_ENVS:-${XDG_CACHE_HOME:-$HOME/.cache}/tfscope/envs}

say() { printf 'dev: %s\n' "$*" >&2; }
die() { say "$*"; exit 125; }

system_python() { if [ -x /usr/bin/python3 ]; then echo /usr/bin/python3; else command -v python3; fi; }

is_debian() { grep -qsE '^(ID|ID_LIKE)=.*debian' "${TFSCOPE_OS_RELEASE:-/etc/os-release}"; }

is_present() {
    local package=$1 check=${2#*:}
    if is_debian; then
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ]
        return
    fi
    case $2 in
        command:*) command -v "$check" >/dev/null ;;
        header:*) compgen -G "/usr/include/$check" >/dev/null || compgen -G "/usr/*/include/$check" >/dev/null ||
            compgen -G "/usr/include/*/$check" >/dev/null ;;
        python:*) "$(system_python)" -c "import $check" 2>/dev/null ;;
    esac
}

# need_packages GROUP...: the groups of tools/packages.txt.
need_packages() {
    local group package check missing=() as_root=()
    while read -r group package check; do
        [[ " $* " != *" $group "* ]] || is_present "$package" "$check" || missing+=("$package")
    done < <(grep -v '^#' "$root/tools/packages.txt")
    [ ${#missing[@]} -gt 0 ] || return 0
    is_debian || die "install your distribution's packages for these Debian ones, then run this again: ${missing[*]}"
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
        </dev/null >/dev/null
}

# need_environment NAME "VENV COMMAND" REQUIREMENT...: a virtualenv, brought up to date when its requirements change.
need_environment() {
    local folder=$TFSCOPE_ENVS/$1 make=$2
    shift 2
    [ "$(cat "$folder/requirements" 2>/dev/null)" != "$*" ] || return 0
    need_packages venv
    say "installing $* into $folder"
    [ -x "$folder/bin/pip" ] || $make "$folder"
    "$folder/bin/python" -m pip install --quiet "$@" >&2
    echo "$*" >"$folder/requirements"
}

need_tools() {
    local requirements
    mapfile -t requirements <"$root/tools/requirements.txt"
    need_environment tools "$(system_python) -m venv --system-site-packages" "${requirements[@]}"
}

# find_python VERSION: that Python from the PATH, pyenv or conda-forge, else the system's.
find_python() {
    local candidate conda=$TFSCOPE_ENVS/python-$1
    for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python "$conda/bin/python"; do
        if "$candidate" -c 'import ensurepip' 2>/dev/null; then echo "$candidate"; return; fi
    done
    if command -v micromamba >/dev/null && micromamba create -q -y -p "$conda" -c conda-forge "python=$1" >&2; then
        echo "$conda/bin/python"
    else
        say "Python $1 was not found, so the system's Python is tested in its place"
        system_python
    fi
}

# The release that produced the expected outputs in tests/cases.
need_tensorflow() { need_environment tensorflow-2.19.1 "$(system_python) -m venv" tensorflow-cpu==2.19.1; }

# What the healthy programs in tests/cases/field import.
need_libraries() {
    need_environment libraries "$(system_python) -m venv" tensorflow==2.19.1 tf_keras==2.19.0 \
        tensorflow-probability==0.25.0 gpflow==2.10.0 dm-sonnet==2.0.2 deepxde==1.14.0 scipy==1.15.3 \
        scikit-learn==1.6.1 jax==0.5.3
}

# Both ends of the supported range.
need_other_tensorflows() {
    need_environment tensorflow-2.14 "$(find_python 3.9) -m venv" tensorflow-cpu==2.14.1 'numpy<2'
    # TensorFlow 2.21 cannot be imported with a later NumPy, and does not say so to pip.
    need_environment tensorflow-2.21 "$(find_python 3.13) -m venv" tensorflow-cpu==2.21.0 'numpy<2.6'
}
