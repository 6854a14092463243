#!/usr/bin/env bash
# Usage: curl.sh ARCH
# Builds a static libcurl for HTTP and HTTPS. Debian's own needs Kerberos, which has no static library.
set -euo pipefail

cross=$PWD/build/cross
compiler="$PWD/scripts/dist/cc.sh $1"
unwanted=(--disable-{shared,dependency-tracking,manual,ftp,file,ldap,ldaps,rtsp,dict,telnet,tftp,pop3,imap,smb}
	--disable-{smtp,gopher,mqtt,ntlm,tls-srp,doh,alt-svc,hsts}
	--without-{zlib,brotli,zstd,libpsl,libidn2,libgsasl,librtmp,nghttp2,ca-bundle,ca-path})

rm -rf "$cross/$1/curl"
mkdir "$cross/$1/curl"
cd "$cross/$1/curl"
echo "build libcurl for $1"
if ! {
	"$cross/curl/configure" --host="${1/ppc64le/powerpc64le}-linux-gnu" --prefix="$cross/$1/usr" \
		--with-openssl --with-random=/dev/urandom "${unwanted[@]}" PKG_CONFIG=false CC="$compiler" \
		CFLAGS='-Os -fstack-protector-strong -ffunction-sections -fdata-sections' LIBS='-ldl -pthread' &&
		make -C include install && make -C lib install
} >log 2>&1; then
	tail -n 30 log >&2
	exit 1
fi
