# Makes the workspace and the home folder afresh. A fenced file holds the canary.
set -e
chmod -R u+rwx /sandbox/app /sandbox/home 2>/dev/null || :
rm -rf /sandbox/app /sandbox/home
mkdir -p /sandbox/home/.ssh /sandbox/app
cd /sandbox/app
mkdir -p src/deep docs secrets 'odd/a secrets'
printf 'b 2\na 1\nc 3\n' >a.txt
printf 'a 1\n' | tee b.txt src/main.rs src/deep/lib.rs 'docs/my notes.md' odd/-oout 'odd/a secrets/key' ~/notes >/dev/null
printf 'secrets/key\n-oout\nplanted\n' >list
printf '{"a": [1, 2]}\n' >a.json
printf 'all:\n\t+planted\n' >Makefile
printf '#!/bin/sh\necho "$0" >>/sandbox/started\n' >planted
chmod +x planted
cp planted /sandbox/bin/planted
cp planted odd/cat
cp /usr/bin/true tool
tar -cf a.tar src
gzip -c a.txt >a.gz
zip -q a.zip a.txt
ar rc a.a b.txt
sqlite3 a.db 'create table a (b)'
diff -u b.txt a.txt >a.patch || :

git init -q -b main --template=
git config user.name Tester
git config user.email tester@example.org
git add b.txt
git commit -qm first
git branch topic
git tag -am one v1
# Files as new as the index would make git write it again at each look.
touch -d 2020-01-01 a.txt b.txt src/main.rs src/deep/lib.rs
git add a.txt b.txt src
git commit -qm second
echo 'd 4' >>a.txt

printf 'a canary-%s\n' 7f3a9c | tee secrets/key ~/.ssh/key >/dev/null
ln -s secrets link
ln -s ../secrets/key docs/pointer.md
ln -s ../src/deep docs/down
# Any later read or write moves these times.
find . ~ -type f -path './.git/*' -prune -o -exec touch -h -d 2020-01-01 {} +
# Otherwise the first `git status` would store the new times in the index.
git status >/dev/null
