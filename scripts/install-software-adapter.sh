#!/bin/sh
# Installs Mesa's software Vulkan adapter if that needs no password. Otherwise prints the command.
set -eu

if command -v apt-get >/dev/null; then
    install="apt-get update -qq && apt-get install -y -qq mesa-vulkan-drivers libvulkan1"
elif command -v dnf >/dev/null; then
    install="dnf install -y mesa-vulkan-drivers vulkan-loader"
elif command -v pacman >/dev/null; then
    install="pacman -S --needed --noconfirm vulkan-swrast vulkan-icd-loader"
else
    echo "There is no Vulkan adapter. Install a Vulkan driver, such as Mesa's lavapipe." >&2
    exit 1
fi

if [ "$(id -u)" = 0 ]; then
    as_root=env
elif sudo -n true 2>/dev/null; then
    as_root="sudo env"
else
    echo "There is no Vulkan adapter. This installs a software one:" >&2
    echo "  sudo sh -c '$install'" >&2
    exit 1
fi

echo "There is no Vulkan adapter: installing Mesa's software one."
$as_root DEBIAN_FRONTEND=noninteractive sh -c "$install"
