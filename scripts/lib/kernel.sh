# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The cached kernels. Each variant is a directory under $CACHE/kernel:
#
#   src/       the source, patched or not
#   obj/       its O= build
#   touched    every file that any version of the series has changed or added
#   base/      those files as they were
#   *.stamp    digests of what src/, .config and obj/ were made from
#
# It is always built as /kernel, so that a copy of it is a built kernel too.

# shellcheck source=scripts/lib/series.sh
. "$TOP/scripts/lib/series.sh"

JOBS=-j$(nproc)

# debian_dir VARIANT: that of Debian's source.
debian_dir()
{
	if [[ $SERIES_VERSION == "$DEFAULT_LINUX" ]]; then
		echo "$CACHE/kernel/$1"
	else
		echo "$CACHE/kernel/$SERIES_VERSION-$1"
	fi
}

# kernel_dir VARIANT
kernel_dir()
{
	case ${KDIR:+$1} in
	default) echo "$CACHE/kernel/kdir-$(realpath "$KDIR" | digest)" ;;
	bpf | debug | rt | 16k | 64k) echo "$CACHE/kernel/kdir-$(realpath "$KDIR" | digest)-$1" ;;
	*) debian_dir "$1" ;;
	esac
}

# in_kernel DIR COMMAND...: runs COMMAND in the root, set for cross-compiling,
# with the variant at /kernel and $OUT, if set, at /out.
in_kernel()
{
	"$TOP/scripts/in-root" --bind "$1" /kernel ${OUT:+--bind "$OUT" /out} \
		env -i PATH=/usr/sbin:/usr/bin HOME=/tmp \
		ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \
		KBUILD_BUILD_USER=kvm-wfx KBUILD_BUILD_HOST=rig \
		KBUILD_BUILD_VERSION=1 KBUILD_BUILD_TIMESTAMP=2026-01-01 "${@:2}"
}

source_archive()
{
	echo "$CACHE/linux-$SERIES_VERSION/source.tar.xz"
}

# Changes with each release of Debian's, from which the archive has its time.
source_digest()
{
	stat -c '%s %Y' "$(source_archive)" | digest
}

# Prints the version of $KDIR, or else of Debian's source.
source_version()
{
	if [[ ${KDIR-} ]]; then
		kernel_version "$KDIR"
	else
		tar -xOf "$(source_archive)" --occurrence "linux-source-$SERIES_VERSION/Makefile" |
			makefile_version
	fi
}

# unpack_source DIR
unpack_source()
{
	mkdir -p "$1"
	tar -xf "$(source_archive)" -C "$1" --strip-components=1 \
		--no-same-owner --checkpoint=10000 --checkpoint-action='echo=%{r}T'
}

# is_usable DIR KDIR-DIGEST: a tree of the user's is imported over any source.
is_usable()
{
	[[ -d $1 ]] && { [[ $2 ]] || is_current "$1/source.stamp" "$(source_digest)"; }
}

# create_variant DIR KDIR-DIGEST [SEED]
#
# Copies the default variant, or SEED, if there is one, since most objects stay valid.
create_variant()
{
	local dir=$1 seed=${3:-$(debian_dir default)}

	rm -rf "$dir" "$dir.new"
	if is_usable "$seed" "$2"; then
		say "copying the ${seed##*/} kernel for ${dir##*/}"
		{
			lock 9 "the ${seed##*/} kernel" -s
			cp -a --reflink=auto "$seed" "$dir.new"
		} 9>"$seed.lock"
		rm -f "$dir.new/build.stamp"
	elif [[ $2 ]]; then
		mkdir -p "$dir.new/src"
		touch "$dir.new/src/Makefile"
	else
		logged "unpacking Linux" "$dir.log" unpack_source "$dir.new/src"
		source_digest >"$dir.new/source.stamp"
	fi
	mv "$dir.new" "$dir"
}

# Lists the sources in $KDIR, without whatever has been built there.
list_kdir()
{
	local keep=()

	# Debian's source tells git to ignore all of it.
	! grep -qsxF '/*' "$KDIR/.gitignore" ||
		keep=(--exclude='!/'{'[A-Za-z]*/',Makefile,Kbuild,Kconfig})
	git init -q --bare "$1/list.git"
	git -C "$KDIR" --git-dir="$1/list.git" --work-tree=. ls-files -z --others "${keep[@]}" \
		--exclude-per-directory=.gitignore | tr '\0' '\n' | LC_ALL=C sort
}

# Makes base/ and the rest of src/ equal to $KDIR, rewriting only what differs.
import_kdir()
{
	local dir=$1

	touch "$dir/touched"
	list_kdir "$dir" | grep -vxFf "$dir/touched" >"$dir/wanted"
	(cd "$dir/src" && find . ! -type d -printf '%P\n' | grep -vxFf ../touched |
		LC_ALL=C sort | LC_ALL=C comm -23 - ../wanted | xargs -rd '\n' rm -f --)
	"$TOP/scripts/in-root" rsync -lp --checksum --files-from="$dir/wanted" \
		"$(realpath -s "$KDIR")/" "$dir/src/"
	rm -rf "$dir/base"
	copy_files "$KDIR" "$dir/base" <"$dir/touched"
}

kdir_digest()
{
	find "$KDIR/" -name .git -prune -o ! -type d -printf '%P %s %C@\n' | digest
}

# sync_source DIR PATCH...
sync_source()
{
	local dir=$1

	shift
	mkdir -p "$dir/base"
	touch "$dir/touched"
	touched_files "$@" | { grep -vxFf "$dir/touched" || true; } >"$dir/fresh"
	copy_files "$dir/src" "$dir/base" <"$dir/fresh"
	cat "$dir/fresh" >>"$dir/touched"

	rm -rf "$dir/stage"
	cp -a "$dir/base" "$dir/stage"
	apply_patches "$dir/stage" "$@" ||
		die "${MISFIT##*/} does not apply to Linux $(kernel_version "$dir/src")"
	update_files "$dir/stage" "$dir/src" <"$dir/touched"
	rm -rf "$dir/stage" "$dir/fresh"
}

# override_config FRAGMENT: prints standard input less what FRAGMENT sets, then FRAGMENT.
override_config()
{
	awk '{ name = /^CONFIG_/ ? substr($0, 1, index($0, "=") - 1) : /^# CONFIG_.* is not set$/ ? $2 : "" }
	     FILENAME != "-" { if (name) set[name]; next }
	     !(name in set)' "$1" -
	cat "$1"
}

# kernel_fragment VARIANT: prints its settings.
kernel_fragment()
{
	local configs=$TOP/scripts/config

	case $1 in
	unpatched) cat "$configs/default.config" "$configs/linux-$SERIES_VERSION.config" ;;
	core) kernel_fragment unpatched; echo CONFIG_KVM_ARM_WFX_POLICY=y ;;
	guest) kernel_fragment unpatched; cat "$configs/guest.config" ;;
	default) kernel_fragment guest; echo CONFIG_KVM_ARM_WFX_POLICY=y ;;
	*) kernel_fragment guest | override_config "$configs/$1.config"; echo CONFIG_KVM_ARM_WFX_POLICY=y ;;
	esac
}

# check_config FRAGMENT CONFIG: Kconfig drops what it cannot satisfy, silently.
check_config()
{
	local lost

	lost=$(awk 'NR == FNR { have[$0]; split($0, part, "="); set[part[1]]; next }
		    /^CONFIG_/ && !($0 in have) || /^# CONFIG_.* is not set$/ && $2 in set' \
		   "$2" "$1")
	[[ -z $lost ]] || die "these settings did not take effect:"$'\n'"$lost"
}

# port_settings TREE: a port gets those of every version, the newest last, and need not have them.
port_settings()
{
	[[ $(kernel_version "$1") == "$SERIES_VERSION".* ]] ||
		printf '%s\0' "$TOP"/scripts/config/linux-*.config | sort -zV | xargs -0 cat
}

configure()
{
	local dir=$1 key

	port_settings "$dir/src" >"$dir/optional"
	key=$({
		cat "$dir/optional" "$dir/fragment"
		find "$dir/src/arch/arm64" "$dir/src/virt" -name 'Kconfig*' -exec cat {} +
		sed -n "/Kconfig/s|^|$dir/src/|p" "$dir/touched" | xargs -rd '\n' cat 2>&1 || true
		cat "$dir/kdir.stamp" 2>&1 || true
	} | digest)
	is_current "$dir/config.stamp" "$key" && return
	rm -f "$dir/config.stamp"
	logged "configuring the ${dir##*/} kernel" "$dir.log" in_kernel "$dir" sh -ec '
		make -C /kernel/src O=/kernel/obj tinyconfig
		cd /kernel/obj
		/kernel/src/scripts/kconfig/merge_config.sh -m .config /kernel/optional /kernel/fragment
		make olddefconfig'
	check_config <(grep -vxFf "$dir/optional" "$dir/fragment") "$dir/obj/.config"
	echo "$key" >"$dir/config.stamp"
}

# prepare_source DIR KDIR-DIGEST PATCH...
prepare_source()
{
	if [[ $2 ]] && ! is_current "$1/kdir.stamp" "$2"; then
		say "copying what differs in $KDIR"
		import_kdir "$1"
		echo "$2" >"$1/kdir.stamp"
	fi
	sync_source "$1" "${@:3}"
}

# closest_variant VARIANT: prints the other of these two, if built. They differ only in KVM.
closest_variant()
{
	local other

	case $1 in
	*core) other=$(kernel_dir unpatched) ;;
	*unpatched) other=$(kernel_dir core) ;;
	*) return ;;
	esac
	[[ ! -f $other/build.stamp ]] || echo "$other"
}

# build_kernel DIR FRAGMENT-TEXT KDIR-DIGEST PATCH...
build_kernel()
{
	local dir=$1

	is_usable "$dir" "$3" || create_variant "$dir" "$3" "$(closest_variant "${dir##*/}")"
	rm -f "$dir/build.stamp"
	prepare_source "$dir" "${@:3}"
	echo "$2" >"$dir/fragment"
	configure "$dir"
	logged "building the ${dir##*/} kernel (10 to 20 minutes from scratch)" "$dir.log" \
		in_kernel "$dir" make -C /kernel/src O=/kernel/obj "$JOBS" Image modules headers
}

# use_kernel VARIANT
#
# After choose_linux, brings the variant up to date, and keeps others from changing it
# until release_kernels.
KERNEL_LOCKS=()
use_kernel()
{
	local dir fragment kdir='' source='' key fd patches=()

	dir=$(kernel_dir "$1")
	fragment=$(kernel_fragment "$1")
	if [[ $1 != unpatched ]]; then
		read_series
		patches=("${SERIES[@]}")
	fi
	if [[ $1 == core || $1 == guest ]]; then
		mapfile -t patches < <(part_patches "$1")
	elif [[ $1 != unpatched && ${KDIR-} ]]; then
		kdir=$(kdir_digest)
		! carries_series "$KDIR" || patches=()
	fi
	"$TOP/scripts/setup" root
	if [[ -z $kdir ]]; then
		"$TOP/scripts/setup" "linux-$SERIES_VERSION"
		source=$(source_digest)
	fi
	key=$(cat - "${patches[@]}" <<<"$fragment$kdir$source" | digest)

	mkdir -p "$CACHE/kernel"
	exec {fd}>"$dir.lock"
	KERNEL_LOCKS+=("$fd")
	until lock "$fd" "the $1 kernel" -s && is_current "$dir/build.stamp" "$key"; do
		flock -u "$fd"
		lock "$fd" "the $1 kernel"
		is_current "$dir/build.stamp" "$key" && continue
		build_kernel "$dir" "$fragment" "$kdir" "${patches[@]}"
		echo "$key" >"$dir/build.stamp"
	done
}

release_kernels()
{
	local fd

	for fd in "${KERNEL_LOCKS[@]}"; do
		exec {fd}>&-
	done
	KERNEL_LOCKS=()
}
