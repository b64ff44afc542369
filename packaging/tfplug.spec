# The plugins that have a package to themselves. The rest are in tfplug-plugins.
%global separate archive hash http image linalg mpi opencl s3 signal unicode

# The plugins and the drop-in names must not pass for public libraries.
%global __provides_exclude_from ^%{_libdir}/tfplug/.*$

Name:           tfplug
Version:        0.1.0
Release:        1%{?dist}
Summary:        Small tensor runtime that answers TensorFlow's C API
License:        Apache-2.0
Source0:        tfplug-%{version}.tar.gz
# Model files are little-endian.
ExcludeArch:    s390x ppc64

BuildRequires:  gcc make
BuildRequires:  libtool-ltdl-devel protobuf-c-compiler
BuildRequires:  pkgconfig(jansson) pkgconfig(libcrypto) pkgconfig(libprotobuf-c)
BuildRequires:  pkgconfig(libpcre2-8) pkgconfig(zlib)
BuildRequires:  gcc-c++ groff-base pkgconfig(cmocka) python3 snappy
Requires:       libtfplug%{?_isa} = %{version}-%{release}

%description
tfplug runs TensorFlow's models, and programs that were built for
libtensorflow. Its core loads every device, filesystem and kernel as a plugin.
This package holds the command and the manual.

%package -n libtfplug
Summary:        Shared library of tfplug
Requires:       tfplug-plugins%{?_isa} >= %{version}
Recommends:     snappy%{?_isa}

%description -n libtfplug
A small tensor runtime that answers TensorFlow's C API.

%package -n libtfplug-devel
Summary:        Headers of tfplug, for programs and plugins
Requires:       libtfplug%{?_isa} = %{version}-%{release}

%description -n libtfplug-devel
The headers and pkg-config files of tfplug.

%package compat
Summary:        Drop-in names for libtensorflow
Requires:       libtfplug%{?_isa} = %{version}-%{release}

%description compat
libtensorflow.so.2 and libtensorflow_framework.so.2. They stand in a directory
of their own, so they hide no real libtensorflow unasked.

%package plugins
Summary:        Basic plugins and config of tfplug
Recommends:     tfplug-plugin-hash%{?_isa} tfplug-plugin-image%{?_isa}

%description plugins
The config, the CPU's kernels, local files, and the other plugins that need no
large library.

%package plugin-archive
Summary:        Plugin of tfplug for files in zip and tar archives
BuildRequires:  pkgconfig(libarchive)
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-archive
This plugin reads models and data inside zip and tar files, with libarchive.

%package plugin-hash
Summary:        Plugin of tfplug for hashing ops
BuildRequires:  farmhash-devel
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-hash
This plugin hashes strings into buckets and crosses features, with FarmHash.

%package plugin-http
Summary:        Plugin of tfplug for files on web servers
BuildRequires:  pkgconfig(libcurl)
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-http
This plugin reads files over HTTP and HTTPS. It is off until enabled.

%package plugin-image
Summary:        Plugin of tfplug for image decoding ops
BuildRequires:  giflib-devel pkgconfig(libjpeg) pkgconfig(libpng)
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-image
This plugin decodes JPEG, PNG, GIF and BMP, and encodes the first two.

%package plugin-linalg
Summary:        Plugin of tfplug for linear algebra ops
BuildRequires:  pkgconfig(lapacke)
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-linalg
This plugin factorises matrices and solves linear systems, with LAPACK.

%package plugin-mpi
Summary:        Plugin of tfplug for collectives over MPI
BuildRequires:  openmpi-devel
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-mpi
This plugin carries tensors between processes. It is off until enabled.

%package plugin-opencl
Summary:        Plugin of tfplug for OpenCL devices
BuildRequires:  pkgconfig(OpenCL) pkgconfig(clblast)
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-opencl
This plugin runs models on OpenCL devices. It is off until enabled.

%package plugin-s3
Summary:        Plugin of tfplug for files on S3
BuildRequires:  pkgconfig(expat) pkgconfig(libcurl)
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-s3
This plugin reads and writes objects on S3. It is off until enabled.

%package plugin-signal
Summary:        Plugin of tfplug for Fourier transforms and audio ops
License:        Apache-2.0 AND GPL-3.0-or-later
BuildRequires:  pkgconfig(fftw3)
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-signal
This plugin has Fourier transforms, spectrograms and WAV files. It links
FFTW, so the binary is under the GPL.

%package plugin-unicode
Summary:        Plugin of tfplug for Unicode ops
BuildRequires:  pkgconfig(icu-uc)
Requires:       tfplug-plugins%{?_isa} = %{version}-%{release}

%description plugin-unicode
This plugin changes letter case and converts encodings, with ICU.

%prep
%autosetup

%build
%{?_openmpi_load}
%configure --without-cuda --with-gzip --with-records --with-text $(printf -- '--with-%%s ' %{separate})
%make_build

%install
%make_install
for name in $(basename -s .conf plugins.d/*.conf); do
  case ' %{separate} ' in
    *" $name "*) list=plugin-$name ;;
    *) list=plugins ;;
  esac
  echo "%{_libdir}/tfplug/plugins/$name.so" >>"$list.files"
  echo "%{_datadir}/tfplug/plugins.d/$name.conf" >>"$list.files"
done

%check
%{?_openmpi_load}
%make_build check

%files
%license LICENSE
%doc README.md SECURITY.md docs/*.md docs/plugins docs/speed.svg
%{_bindir}/tfplug
%{_libdir}/tfplug/tfplug-conform
%{_datadir}/bash-completion/
%{_mandir}/man[157]/tfplug*

%files -n libtfplug
%license LICENSE
%{_libdir}/libtfplug.so.0*

%files -n libtfplug-devel
%{_includedir}/tf_plugin/
%{_includedir}/tfplug/
%{_libdir}/libtfplug.so
%{_libdir}/pkgconfig/tf_plugin.pc
%{_libdir}/pkgconfig/tfplug.pc

%files compat
%{_libdir}/tfplug/compat/

%files plugins -f plugins.files
%license LICENSE
%dir %{_libdir}/tfplug
%dir %{_libdir}/tfplug/plugins
%dir %{_datadir}/tfplug
%dir %{_datadir}/tfplug/plugins.d
%dir %{_sysconfdir}/tfplug
%dir %{_sysconfdir}/tfplug/conf.d
%config(noreplace) %{_sysconfdir}/tfplug/tfplug.conf

%files plugin-archive -f plugin-archive.files
%files plugin-hash -f plugin-hash.files
%files plugin-http -f plugin-http.files
%files plugin-image -f plugin-image.files
%files plugin-linalg -f plugin-linalg.files
%files plugin-mpi -f plugin-mpi.files
%files plugin-opencl -f plugin-opencl.files
%files plugin-s3 -f plugin-s3.files
%files plugin-signal -f plugin-signal.files
%files plugin-unicode -f plugin-unicode.files

%changelog
* Mon Dec 28 2026 tfplug maintainers <maintainers@tfplug.example> - 0.1.0-1
- Initial release.
