module gridlens

go 1.19
