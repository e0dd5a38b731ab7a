# The Debian package. The script pack sets the variables.
name: board
version: ${DEB_VERSION}
version_schema: none
arch: ${GOARCH}
section: devel
maintainer: The Board project
description: |-
  work board that people and coding agents share
  Board runs coding agents on a queue of cards, checks each change with your
  tests, and merges the ones that you approve.
depends:
  - bubblewrap
  - ca-certificates
  - git (>= 1:2.38)
  - postgresql (>= 15)
suggests:
  - gh
  - git-lfs
contents:
  - {src: "${STAGE}/board", dst: /usr/bin/board, expand: true}
  - {src: board, dst: /usr/bin/cli-board, type: symlink, file_info: {mode: 0777}}
  - {src: "${STAGE}/README.md", dst: /usr/share/doc/board/README.md, expand: true}
  - {src: "${STAGE}/schema.graphqls", dst: /usr/share/doc/board/schema.graphqls, expand: true}
  - {src: "${STAGE}/docs", dst: /usr/share/doc/board/docs, type: tree, expand: true}
  - {src: cmd/dist/apparmor, dst: /usr/share/board/apparmor, file_info: {mode: 0644}}
scripts:
  postinstall: cmd/dist/postinst
  preremove: cmd/dist/prerm
