#!/bin/sh
# Makes ca.pem, cert.pem and key.pem in a folder, for one cluster. They last a year.
set -eu
umask 077
mkdir -p "$1"
cd "$1"
new_key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365"
# shellcheck disable=SC2086
openssl req -x509 $new_key -subj "/CN=writerid authority" -keyout ca-key.pem -out ca.pem \
    -addext keyUsage=critical,keyCertSign
# shellcheck disable=SC2086
openssl req -x509 $new_key -subj "/CN=writerid" -keyout key.pem -out cert.pem \
    -CA ca.pem -CAkey ca-key.pem -addext basicConstraints=critical,CA:false
rm ca-key.pem
