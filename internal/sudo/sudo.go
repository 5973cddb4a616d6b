// Package sudo turns a perfrig that sudo started into the user who invoked it.
//
// The whole process changes, so every child and every file is the user's with
// no further care, even when perfrig is killed. Only the saved user id stays
// root, which exec discards. Through it one thread at a time gets back what
// knobs and counters need.
package sudo

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
)

// account is the invoking user.
type account struct {
	name, home, shell string
	uid, gid          int
	groups            []int
}

// Drop becomes the user who invoked sudo, and returns their name. It does
// nothing, and returns no name, unless sudo made an ordinary user root.
func Drop() (name string, err error) {
	if os.Geteuid() != 0 || os.Getenv("SUDO_UID") == "" || os.Getenv("SUDO_UID") == "0" {
		return "", nil
	}
	invoker, err := lookUp(os.Getenv("SUDO_UID"), os.Getenv("SUDO_GID"))
	if err != nil {
		return "", err
	}
	if err := become(invoker); err != nil {
		return "", fmt.Errorf("cannot become %s, who invoked sudo: %w; --as-root stays root", invoker.name, err)
	}
	for variable, value := range map[string]string{
		"HOME": invoker.home, "USER": invoker.name, "LOGNAME": invoker.name, "SHELL": invoker.shell, "MAIL": "",
	} {
		if value == "" {
			_ = os.Unsetenv(variable) // fails only for a malformed name
		} else {
			_ = os.Setenv(variable, value)
		}
	}
	return invoker.name, nil
}

func lookUp(uid, gid string) (account, error) {
	userID, userErr := strconv.ParseUint(uid, 10, 31)
	groupID, groupErr := strconv.ParseUint(gid, 10, 31)
	if userErr != nil || groupErr != nil {
		return account{}, fmt.Errorf("SUDO_UID=%q and SUDO_GID=%q do not name a user; --as-root stays root", uid, gid)
	}
	a := account{uid: int(userID), gid: int(groupID), groups: []int{int(groupID)}}
	// A static binary reads only /etc/passwd and /etc/group, while the users of
	// a shared machine are often in a directory service. The system's tools know.
	var groups []string
	if entry := strings.Split(output("getent", "passwd", uid), ":"); len(entry) == 7 {
		a.name, a.home, a.shell = entry[0], entry[5], entry[6]
		groups = strings.Fields(output("id", "-G", "--", a.name))
	}
	if local, err := user.LookupId(uid); err == nil && len(groups) == 0 {
		a.name, a.home = local.Username, local.HomeDir
		groups, _ = local.GroupIds() // without them, the primary group alone
	}
	for _, group := range groups {
		if id, err := strconv.Atoi(group); err == nil && id != a.gid {
			a.groups = append(a.groups, id)
		}
	}
	a.name, a.home = cmp.Or(a.name, os.Getenv("SUDO_USER"), uid), cmp.Or(a.home, os.Getenv("SUDO_HOME"))
	return a, nil
}

// output runs a system tool as root, so it does not search the user's PATH.
func output(tool string, args ...string) string {
	text, _ := exec.Command("/usr/bin/"+tool, args...).Output()
	return strings.TrimSpace(string(text))
}
